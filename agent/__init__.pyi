from .campaign import Campaign as Campaign
from .loop import Agent as Agent
from .settings import Settings as Settings
from .starts import replayed as replayed
from .starts import simulated as simulated
