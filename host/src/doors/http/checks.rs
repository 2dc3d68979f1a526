//! Who is served: programs of this OS user, and never a web page.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::Response;
use tabwarden_shared::wire::Door;
use tabwarden_shared::{Error, error};

use super::peer::{Connection, Peer};
use super::webbridge::refusal;
use crate::app::Caller;
use crate::paths::Paths;
use crate::storage::{sha256_hex, write_atomically};

/// Names the token's format.
const TOKEN_PREFIX: &str = "tw1_";
const TOKEN_LENGTH: usize = TOKEN_PREFIX.len() + 32;

pub struct Checks {
    hosts: [String; 2],
    token_file: PathBuf,
    /// Comparing hashes takes no longer for a better guess.
    authorization_hash: String,
}

impl Checks {
    /// Makes the token, unless an earlier run has.
    pub fn new(paths: &Paths) -> Self {
        let token_file = paths.state_dir().join("http-token");
        let mut token = fs::read_to_string(&token_file).unwrap_or_default();
        if !token.starts_with(TOKEN_PREFIX) || token.len() != TOKEN_LENGTH {
            token = format!("{TOKEN_PREFIX}{}", uuid::Uuid::new_v4().simple());
            // Without the file nobody knows the token, and callers that the OS vouches for need none.
            if let Err(fault) = write_atomically(&token_file, token.as_bytes()) {
                tracing::warn!("cannot write {}: {fault}", token_file.display());
            }
        }
        Self {
            hosts: ["127.0.0.1", "localhost"].map(|name| format!("{name}:{}", paths.http_port())),
            authorization_hash: sha256_hex(format!("Bearer {token}").as_bytes()),
            token_file,
        }
    }

    /// A browser adds these itself, and a page can remove none of them.
    fn ensure_no_page(&self, headers: &HeaderMap) -> Result<(), Error> {
        let is_ours =
            |host: &HeaderValue| self.hosts.iter().any(|own| host.as_bytes().eq_ignore_ascii_case(own.as_bytes()));
        if headers.contains_key(header::ORIGIN) || headers.contains_key("sec-fetch-site") {
            let fault = error!(InvalidRequest, "a request with Origin or Sec-Fetch-Site may come from a web page");
            return Err(fault.suggest("Call from a program, without those headers."));
        }
        if !headers.contains_key(header::HOST) || !headers.get_all(header::HOST).iter().all(is_ours) {
            let fault = error!(InvalidRequest, "the Host header must be {}", self.hosts.join(" or "));
            return Err(fault.suggest("Call that address."));
        }
        Ok(())
    }

    /// The calling program's name.
    fn identify(&self, peer: &Peer, headers: &HeaderMap) -> Result<String, (StatusCode, Error)> {
        let has_token = || {
            let given = headers.get(header::AUTHORIZATION);
            given.is_some_and(|given| sha256_hex(given.as_bytes()) == self.authorization_hash)
        };
        match peer {
            Peer::SameUser { program } => Ok(program.clone()),
            Peer::OtherUser => {
                let fault = error!(InvalidRequest, "this port serves only the OS user who runs tabwarden");
                Err((StatusCode::FORBIDDEN, fault.suggest("Run a tabwarden of your own, on another port.")))
            }
            Peer::Unknown if has_token() => Ok("a program with the HTTP token".to_owned()),
            Peer::Unknown => {
                let fault = error!(InvalidRequest, "the OS cannot tell which user calls, so a token is needed");
                let step =
                    format!("Send `Authorization: Bearer TOKEN`, with the token in {}.", self.token_file.display());
                Err((StatusCode::UNAUTHORIZED, fault.suggest(step)))
            }
        }
    }
}

pub async fn admit(
    State(checks): State<Arc<Checks>>,
    ConnectInfo(connection): ConnectInfo<Connection>,
    mut request: Request,
    next: Next,
) -> Response {
    let identified = match checks.ensure_no_page(request.headers()) {
        Ok(()) => checks.identify(connection.peer().await, request.headers()),
        Err(fault) => Err((StatusCode::FORBIDDEN, fault)),
    };
    match identified {
        Ok(program) => {
            request.extensions_mut().insert(Caller { door: Door::Http, program, client: 0, progress: None });
            next.run(request).await
        }
        Err((status, fault)) => {
            let mut response = refusal(status, fault);
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
            response
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_stands_in_only_where_the_os_cannot_tell() {
        let home = tempfile::tempdir().unwrap();
        let paths = Paths::under(home.path());
        let token = fs::read_to_string(Checks::new(&paths).token_file).unwrap();
        let restarted = Checks::new(&paths);
        let refusal = |peer, token: &str| {
            let headers = HeaderMap::from_iter([(header::AUTHORIZATION, format!("Bearer {token}").parse().unwrap())]);
            restarted.identify(&peer, &headers).err().map(|(status, _)| status.as_u16())
        };
        assert_eq!(refusal(Peer::Unknown, &token), None);
        assert_eq!(refusal(Peer::Unknown, &token[..TOKEN_LENGTH - 1]), Some(401));
        assert_eq!(refusal(Peer::Unknown, ""), Some(401));
        assert_eq!(refusal(Peer::OtherUser, &token), Some(403));
    }
}
