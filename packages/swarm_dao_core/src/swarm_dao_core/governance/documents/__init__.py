"""Reading a Markdown document as a proposal. Only `--file` loads this, and the parser with it."""
