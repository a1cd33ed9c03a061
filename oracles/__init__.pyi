from .interface import Abilities as Abilities
from .interface import Delivery as Delivery
from .interface import Oracle as Oracle
from .lab import LabQueue as LabQueue
from .replay import Replay as Replay
from .robots.oracle import PyLabRobot as PyLabRobot
from .robots.workcell import Workcell as Workcell
from .simulator import Simulator as Simulator
