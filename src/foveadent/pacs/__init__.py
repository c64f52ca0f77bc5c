"""The PACS node: it receives radiographs, queues them, and returns their results."""
