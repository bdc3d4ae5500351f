//! The address that `run` listens on. `doctor` tries it in the same way.

use std::io;
use std::net::SocketAddr;

use anyhow::Context;
use tokio::net::TcpSocket;

/// A socket that does not listen yet, and so is in no other process's way.
pub(crate) fn bind(address: SocketAddr) -> anyhow::Result<TcpSocket> {
    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        Ok::<_, io::Error>(socket)
    };
    bind().with_context(|| cannot_listen(address))
}

pub(crate) fn cannot_listen(address: SocketAddr) -> String {
    format!("cannot listen on {address} (choose another address with --listen)")
}
