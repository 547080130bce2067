//! Drives the built binary as its users do: by command line, MCP and HTTP.

mod aliases;
mod arena;
mod bad_input;
mod cli;
mod cluster;
mod durability;
mod first_contact;
mod first_fill;
mod golden;
mod http;
mod live;
mod mcp;
mod operating;
mod page;
mod rosters;
mod slow_calls;
mod support;
#[cfg(unix)]
mod teams;
mod unattended;
