//! The `paperfloor` binary: the CLI, MCP and REST, each generated from the registry.

mod arena;
mod browser;
mod cli;
mod client;
mod cluster;
mod demo;
mod doctor;
mod executor;
mod mcp;
mod remote;
mod roster;
mod scenario;
mod server;
mod view;
mod wire;

/// The system's allocator took an eighth of an order's time, and crept up under many threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // mimalloc turns huge pages off for the whole process, but indicators ask for their own.
    #[cfg(target_os = "linux")]
    let _only_a_hint = rustix::thread::disable_transparent_huge_pages(false);
    cli::run(std::env::args_os().collect())
}
