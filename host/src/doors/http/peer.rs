//! Who holds the other end of a connection.

#[cfg(target_os = "linux")]
mod linux;

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;
use tokio::sync::OnceCell;

#[cfg(target_os = "linux")]
use linux::look_up;

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
#[derive(Debug, PartialEq)]
pub enum Peer {
    SameUser { program: String },
    OtherUser,
    Unknown,
}

#[derive(Clone)]
pub struct Connection {
    /// The client's address, and the port's.
    ends: Option<(SocketAddr, SocketAddr)>,
    peer: Arc<OnceCell<Peer>>,
}

impl Connected<IncomingStream<'_, TcpListener>> for Connection {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        // Otherwise the last part of a reply can wait for the client to acknowledge the one before.
        stream.io().set_nodelay(true).ok();
        Self { ends: stream.io().local_addr().ok().map(|own| (*stream.remote_addr(), own)), peer: Arc::default() }
    }
}

impl Connection {
    /// Looked up once for each connection.
    pub async fn peer(&self) -> &Peer {
        let ends = self.ends;
        let look = move || ends.map_or(Peer::Unknown, |(client, server)| look_up(client, server));
        self.peer.get_or_init(async || tokio::task::spawn_blocking(look).await.unwrap_or(Peer::Unknown)).await
    }
}

#[cfg(not(target_os = "linux"))]
fn look_up(_client: SocketAddr, _server: SocketAddr) -> Peer {
    Peer::Unknown
}
