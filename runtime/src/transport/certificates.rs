//! What is said of certificates, whether or not the build has TLS.

use smol_str::SmolStr;

/// Why certificates could not be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as the {}: {fault}", .path.display(), .part.name())]
pub struct TlsError {
    pub(crate) part: TlsFile,
    pub(super) path: std::path::PathBuf,
    pub(super) fault: String,
}

impl miette::Diagnostic for TlsError {}

/// One of the files that TLS needs.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "tls"), allow(dead_code))]
pub(crate) enum TlsFile {
    Certificate,
    Key,
    Authority,
}

impl TlsFile {
    fn name(self) -> &'static str {
        match self {
            Self::Certificate => "certificate",
            Self::Key => "key",
            Self::Authority => "authority",
        }
    }
}

/// Names in certificates are DNS names, whose case means nothing.
pub(super) fn includes(names: &[SmolStr], name: &str) -> bool {
    names.iter().any(|it| it.eq_ignore_ascii_case(name))
}
