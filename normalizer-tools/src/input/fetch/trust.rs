//! The certificate authorities that TLS trusts.

use std::env;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::{ClientConfig, RootCertStore};
use rustls_native_certs::{CertificateResult, load_certs_from_paths, load_native_certs};

use super::failure::Failure;

type Authorities = Result<Arc<RootCertStore>, String>;

/// Reading them takes longer than many a request.
static SYSTEM: LazyLock<Authorities> = LazyLock::new(|| {
    let is_set = |variable: &&str| env::var_os(variable).is_some_and(|value| !value.is_empty());
    match ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().find(is_set) {
        Some(variable) => authorities(load_native_certs(), variable),
        // A small container has no authorities of its own.
        None => authorities(load_native_certs(), "the system")
            .or_else(|_| Ok(Arc::new(webpki_roots::TLS_SERVER_ROOTS.iter().cloned().collect()))),
    }
});

/// Trusts the authorities of `ca_file`, or else the system's.
pub(super) fn config(ca_file: Option<&Path>) -> Result<ClientConfig, Failure> {
    let authorities = match ca_file {
        Some(path) => authorities(load_certs_from_paths(Some(path), None), &path.to_string_lossy()),
        None => SYSTEM.clone(),
    };
    authorities.map(trusting).map_err(Failure::NoAuthorities)
}

/// For a request without TLS, whose client needs a configuration all the same.
pub(super) fn nobody() -> ClientConfig {
    trusting(Arc::new(RootCertStore::empty()))
}

fn authorities(loaded: CertificateResult, source: &str) -> Authorities {
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(loaded.certs);
    match loaded.errors.first() {
        _ if !store.is_empty() => Ok(Arc::new(store)),
        Some(error) => Err(format!("cannot read {source}: {error}")),
        None => Err(format!("{source} holds no PEM certificate")),
    }
}

fn trusting(authorities: Arc<RootCertStore>) -> ClientConfig {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster than aws-lc")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(authorities)
        .with_no_client_auth()
}
