"""From delimited text or a worksheet to cells and numbers."""
