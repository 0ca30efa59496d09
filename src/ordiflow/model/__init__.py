"""The frozen, labelled values that pass between steps. They import nothing else of ours."""
