//! An enact agent's operations over HTTP and MCP.
