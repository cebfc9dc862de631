//! The HTTP client for models and external servers.

use std::time::Duration;

use catalog::{Result, error};
use reqwest::{Client, Url, redirect};

/// For calls to `url`. It follows no redirect, which could carry a key to another host.
pub fn client(url: &Url) -> Result<Client> {
    #[allow(deprecated, reason = "it lacks post-quantum key exchange, but its successor takes minutes to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder().redirect(redirect::Policy::none()).connect_timeout(Duration::from_secs(15));
    if is_loopback(url) {
        builder = builder.no_proxy();
        // A local server needs no certificates, and a bare container has none to load.
        builder = if url.scheme() == "http" { builder.tls_certs_only([]) } else { builder };
    }
    builder.build().map_err(|cause| error!(Internal, "the HTTP client did not start: {cause:?}"))
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback())
}
