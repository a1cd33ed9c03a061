from .interface import Abilities as Abilities
from .interface import Delivery as Delivery
from .interface import Oracle as Oracle
from .lab import LabQueue as LabQueue
from .replay import Replay as Replay
from .simulator import Simulator as Simulator
