from .assessment import assess as assess
from .design import Design as Design
from .planning.rounds import next_round as next_round
from .situation import Situation as Situation
from .stopping import stop_reason as stop_reason
