"""What each command does: files and options in, a result out."""

from steadfit.workflows.demo import demo
from steadfit.workflows.paths import Paths
from steadfit.workflows.predict import Predict
from steadfit.workflows.regress import Regress
from steadfit.workflows.screen import Screen
from steadfit.workflows.vitals import Vitals

__all__ = ["Paths", "Predict", "Regress", "Screen", "Vitals", "demo"]
