"""Export an nn.LSTM, whose file declares states of rank 4 although a run gives rank 3."""

import argparse
from pathlib import Path

import torch
from exports import saved
from hollow_pt2 import write_hollow
from torch import nn


class LastState(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(8, 16, num_layers=2, batch_first=True, bidirectional=True)

    def forward(self, x):
        _, (hidden, _) = self.lstm(x)
        return hidden[-1].relu()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the folder that holds the exports")
    example = torch.ones(3, 5, 8)
    program = torch.export.export(LastState(), (example,))
    assert program.module()(example).shape == (3, 16)
    write_hollow(saved(program), parser.parse_args().out / "lstm.pt2")


if __name__ == "__main__":
    main()
