//! Asks Linux who made a loopback TCP socket.

use std::fs;
use std::net::{SocketAddr, SocketAddrV4};
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, SocketFlags, SocketType};

use super::Peer;

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const NLM_F_REQUEST: u16 = 1;
const IPPROTO_TCP: u8 = 6;
/// `nlmsghdr` and `inet_diag_req_v2`.
const REQUEST_BYTES: u32 = 16 + 56;

#[derive(Debug, PartialEq)]
struct Socket {
    uid: u32,
    inode: u32,
}

pub fn look_up(client: SocketAddr, server: SocketAddr) -> Peer {
    let (SocketAddr::V4(client), SocketAddr::V4(server)) = (client, server) else { return Peer::Unknown };
    // The tables take milliseconds to read, so they serve only kernels without sock_diag.
    match by_sock_diag(client, server).or_else(|| by_tables(client, server)) {
        // A socket that its process has closed is reported as root's.
        None | Some(Socket { inode: 0, .. }) => Peer::Unknown,
        Some(Socket { uid, .. }) if uid != rustix::process::geteuid().as_raw() => Peer::OtherUser,
        Some(Socket { inode, .. }) => {
            Peer::SameUser { program: holder(inode).unwrap_or_else(|| "an unknown program".to_owned()) }
        }
    }
}

/// See sock_diag(7).
fn by_sock_diag(client: SocketAddrV4, server: SocketAddrV4) -> Option<Socket> {
    let ports = [client.port().to_be_bytes(), server.port().to_be_bytes()].concat();
    let address = |end: SocketAddrV4| [&end.ip().octets()[..], &[0; 12]].concat();
    let (any_state, any_interface, no_cookie) = ([0xff; 4], [0; 4], [0xff; 8]);
    let request = [
        &REQUEST_BYTES.to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &NLM_F_REQUEST.to_ne_bytes(),
        &[0; 8],
        &[AddressFamily::INET.as_raw() as u8, IPPROTO_TCP, 0, 0],
        &any_state,
        &ports,
        &address(client),
        &address(server),
        &any_interface,
        &no_cookie,
    ];
    let diag = Some(net::netlink::SOCK_DIAG);
    let kernel = net::socket_with(AddressFamily::NETLINK, SocketType::DGRAM, SocketFlags::CLOEXEC, diag).ok()?;
    net::send(&kernel, &request.concat(), SendFlags::empty()).ok()?;
    let mut reply = [0; 512];
    net::recv(&kernel, &mut reply, RecvFlags::DONTWAIT).ok()?;
    // Lacking that connection, the kernel describes a listener on the client's port, whose other port is 0.
    let is_that_socket = reply[4..6] == SOCK_DIAG_BY_FAMILY.to_ne_bytes() && reply[20..24] == ports;
    let number = |at: usize| u32::from_ne_bytes([reply[at], reply[at + 1], reply[at + 2], reply[at + 3]]);
    is_that_socket.then(|| Socket { uid: number(80), inode: number(84) })
}

/// An IPv6 socket, as Java makes them, is listed with its IPv4 addresses mapped.
fn by_tables(client: SocketAddrV4, server: SocketAddrV4) -> Option<Socket> {
    [("/proc/net/tcp", 12), ("/proc/net/tcp6", 0)].into_iter().find_map(|(table, skipped)| {
        let ends = [client, server].map(|end| {
            let octets = end.ip().to_ipv6_mapped().octets();
            let words = octets[skipped..].as_chunks().0.iter().map(|word| format!("{:08X}", u32::from_ne_bytes(*word)));
            format!("{}:{:04X}", words.collect::<String>(), end.port())
        });
        fs::read_to_string(table).ok()?.lines().find_map(|row| {
            let cells: Vec<_> = row.split_whitespace().collect();
            (cells.get(1..3)? == ends).then_some(())?;
            Some(Socket { uid: cells.get(7)?.parse().ok()?, inode: cells.get(9)?.parse().ok()? })
        })
    })
}

/// The name of the process that has this socket open.
fn holder(inode: u32) -> Option<String> {
    // A caller is nearly always the last one again, or a process that has just started.
    static LAST: AtomicU32 = AtomicU32::new(0);
    let wanted = format!("socket:[{inode}]");
    let holds = |pid: &u32| {
        let mut open = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        open.any(|file| fs::read_link(file.path()).is_ok_and(|target| target.as_os_str() == &*wanted))
    };
    let newest_first = || {
        let entries = fs::read_dir("/proc").ok()?.flatten();
        let pids: Vec<u32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        pids.into_iter().rev().find(holds)
    };
    let pid = Some(LAST.load(Ordering::Relaxed)).filter(holds).or_else(newest_first)?;
    LAST.store(pid, Ordering::Relaxed);
    crate::lifecycle::process::name(pid)
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn an_open_socket_is_its_makers_and_a_closed_one_is_nobodys() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = listener.local_addr().unwrap();
        let stream = TcpStream::connect(server).unwrap();
        let (_accepted, client) = listener.accept().unwrap();
        let program = crate::lifecycle::process::name(std::process::id()).unwrap();
        assert_eq!(look_up(client, server), Peer::SameUser { program });

        let (SocketAddr::V4(from), SocketAddr::V4(to)) = (client, server) else { unreachable!() };
        let listed = by_tables(from, to).unwrap();
        assert!(by_sock_diag(from, to).is_none_or(|asked| asked == listed));

        drop(stream);
        assert_eq!(look_up(client, server), Peer::Unknown);
        assert_eq!(look_up(server, "127.0.0.1:1".parse().unwrap()), Peer::Unknown, "a listener is no client");
    }
}
