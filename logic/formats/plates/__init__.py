"""Files that name their results by well or by sample: plate grids, lists and exports."""
