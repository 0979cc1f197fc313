"""A sandbox as tools: for MCP clients, and for a bare model."""
