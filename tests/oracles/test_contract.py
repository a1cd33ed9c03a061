from ableloop.logic import parse_bnet, read_table
from ableloop.oracles import LabQueue, Replay, Simulator
from ableloop.oracles.contract import OracleContract
from tests.helpers import SMALL_MODEL, all_states, filled, read_rows, write_rows, write_table

NETWORK = parse_bnet(SMALL_MODEL)


class TestSimulator(OracleContract):
    def open(self, folder):
        return Simulator(NETWORK)


class TestReplay(OracleContract):
    def open(self, folder):
        states = all_states(6)
        return Replay(
            read_table(write_table(folder / "t.csv", NETWORK.genes, states, NETWORK.step(states)))
        )


class TestLabQueue(OracleContract):
    def open(self, folder):
        return LabQueue(NETWORK.genes, folder, settle_seconds=0)

    def work(self, oracle):
        oracle.inbox.mkdir(exist_ok=True)
        for sheet in oracle.outbox.iterdir():
            write_rows(oracle.inbox / sheet.name, filled(NETWORK, read_rows(sheet)))
