"""One module a format. Each gives its `LAYOUT` and turns a batch into `rows` of its files."""
