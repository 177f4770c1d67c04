# The public names. `__init__.py` reads this list, and imports each name when it is first used.
from .annotation.explain import explain as explain
from .annotation.predict import annotate as annotate
from .annotation.predict import predict as predict
from .annotation.summary import Summary as Summary
from .annotation.validation.findings import Finding as Finding
from .annotation.validation.findings import Validation as Validation
from .annotation.validation.validate import validate as validate
from .datasets.catalog import load_split as load_split
from .datasets.readers.obo import read_ontology as read_ontology
from .datasets.split import Split as Split
from .datasets.task import Task as Task
from .metrics.protocols import Protocol as Protocol
from .predictors.registry import Need as Need
from .predictors.registry import predictor as predictor
from .runner.programs import program as program
from .runtime.dependencies import depends_on as depends_on
from .runtime.errors import InputError as InputError
from .runtime.errors import MethodFailed as MethodFailed
from .scoring.evaluator import Evaluator as Evaluator
from .scoring.score import score as score
from .studies.gmup.database import open_gmup_database as open_gmup_database
from .workflows.changes import Change as Change
from .workflows.changes import CheckReport as CheckReport
from .workflows.check import ScoresChanged as ScoresChanged
from .workflows.check import check as check
from .workflows.compare import compare as compare
from .workflows.compare import latex_ablation as latex_ablation
from .workflows.holdout import hold_out as hold_out
from .workflows.leaderboard import latex_table as latex_table
from .workflows.leaderboard import remove_from_leaderboard as remove_from_leaderboard
from .workflows.leaderboard import show_leaderboard as show_leaderboard
from .workflows.leaderboard import write_leaderboards as write_leaderboards
from .workflows.predictions import predictions as predictions
from .workflows.run import run as run

__version__: str
