//! What the commands that open sockets share.

use std::io;
use std::process::ExitCode;

use enact::transport::{Address, AddressError};
use miette::IntoDiagnostic;

/// An address in which a missing scheme means TCP.
pub(crate) fn address(text: &str) -> Result<Address, AddressError> {
    if text.contains("://") {
        text.parse()
    } else {
        format!("tcp://{text}").parse()
    }
}

/// Runs a command on one thread, with the runtime's warnings on standard error.
pub(crate) fn block_on(
    command: impl Future<Output = miette::Result<ExitCode>>,
) -> miette::Result<ExitCode> {
    crate::output::log_to_stderr();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.into_diagnostic()?.block_on(command)
}

/// Catches Ctrl-C and SIGTERM from now on, and gives a future that ends at the first.
#[cfg(unix)]
pub(crate) fn interruption() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Catches Ctrl-C from now on, and gives a future that ends at the first.
#[cfg(windows)]
pub(crate) fn interruption() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
