from .paths import PathModel as PathModel
from .regression import QuantileRegressor as QuantileRegressor
from .regression import Ridge as Ridge
from .screening import ScreenedClassifier as ScreenedClassifier
from .screening import Screener as Screener
from .screening import ad_score as ad_score
from .screening import ks_score as ks_score
from .screening import mv_score as mv_score
