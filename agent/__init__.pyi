from .campaign import Campaign as Campaign
from .fitting import fit_table as fit_table
from .loop import Agent as Agent
from .rehearsal import rehearse as rehearse
from .settings import Settings as Settings
from .starts import replayed as replayed
from .starts import simulated as simulated
from .training import train as train
