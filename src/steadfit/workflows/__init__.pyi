from .demo import demo as demo
from .paths import Paths as Paths
from .predict import Predict as Predict
from .quantile import Quantile as Quantile
from .regress import Regress as Regress
from .screen import Screen as Screen
from .vitals import Vitals as Vitals
