//! A throwaway tabwarden: its own home folder, port, host and browser.

use std::fs;
use std::io::Write;
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};
use tabwarden::paths::Paths;
use tempfile::TempDir;

use super::{Display, Session, Wire};

/// Any `*.test` or `*.localhost` name reaches the test's own [`super::Site`], and no other name resolves.
pub const RESOLVER_RULES: &str = "--host-resolver-rules=MAP *.test 127.0.0.1,MAP *.localhost 127.0.0.1,\
                              MAP localhost 127.0.0.1,MAP * ~NOTFOUND,EXCLUDE 127.0.0.1";

#[derive(Default)]
pub struct Setup<'a> {
    /// The content of `config.toml`, if not empty.
    pub config: &'a str,
    /// With a window, on a [`Display`] of its own.
    pub headed: bool,
    pub browser_args: &'a [&'a str],
    /// For every process of the rig.
    pub env: &'a [(&'a str, &'a str)],
}

/// On drop it ends all that it started, and leaves no file.
pub struct Rig {
    pub paths: Paths,
    pub display: Option<Display>,
    browser_args: Vec<String>,
    env: Vec<(String, String)>,
    sessions: AtomicU32,
    home: TempDir,
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let done = std::thread::scope(|scope| {
            // A command need not read its input.
            scope.spawn(move || input.write_all(stdin.as_bytes()).ok());
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: done.status.code().unwrap_or(-1), stdout: text(done.stdout), stderr: text(done.stderr) }
    }

    /// The output of a command that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

/// From below the range that the OS hands out, so that nobody is given it before the host binds it.
fn spare_port() -> u16 {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let next = || (20_000 + (std::process::id() * 500 + TRIED.fetch_add(1, Ordering::Relaxed)) % 12_000) as u16;
    std::iter::repeat_with(next).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

impl Rig {
    pub fn headless() -> Self {
        Self::launched(Setup::default())
    }

    pub fn headed() -> Self {
        Self::launched(Setup { headed: true, ..Setup::default() })
    }

    pub fn launched(setup: Setup) -> Self {
        let rig = Self::idle(setup);
        rig.launch().ok();
        rig
    }

    /// With no host and no browser yet.
    pub fn idle(setup: Setup) -> Self {
        let home = tempfile::Builder::new().prefix("tw-").tempdir().unwrap();
        let paths = Paths::under(home.path()).with_http_port(spare_port());
        if !setup.config.is_empty() {
            fs::write(paths.config_file(), setup.config).unwrap();
        }
        Self {
            paths,
            display: setup.headed.then(Display::start),
            browser_args: setup.browser_args.iter().map(ToString::to_string).collect(),
            env: setup.env.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect(),
            sessions: AtomicU32::new(1),
            home,
        }
    }

    pub fn launch(&self) -> Ran {
        let mut command = self.command();
        command.arg("launch").args(self.display.is_none().then_some("--headless"));
        Ran::of(command.args(["--", "--disable-gpu", RESOLVER_RULES]).args(&self.browser_args), "")
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// The binary, in this rig's environment.
    pub fn command(&self) -> Command {
        self.program(env!("CARGO_BIN_EXE_tabwarden"))
    }

    /// Any program, in an environment that keeps it from the developer's own files, screen and keyring.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env("LANG", "C.UTF-8");
        command.envs(std::env::var_os("TABWARDEN_BROWSER").map(|browser| ("TABWARDEN_BROWSER", browser)));
        command.env("HOME", self.home()).env("TMPDIR", self.home()).envs(self.paths.environment());
        command.envs(self.display.iter().map(|display| ("DISPLAY", &display.name))).envs(self.env.clone());
        command.current_dir(self.home());
        command
    }

    pub fn cli(&self, words: &[&str]) -> Ran {
        self.cli_with_input(words, "")
    }

    pub fn cli_with_input(&self, words: &[&str], stdin: &str) -> Ran {
        Ran::of(self.command().args(words), stdin)
    }

    pub fn status(&self) -> Value {
        self.cli(&["status"]).json()
    }

    /// A raw connection to the running host.
    pub fn wire(&self) -> Wire {
        Wire::connect(&self.paths.socket())
    }

    /// A session with a name of its own, and no tab yet.
    pub fn session(&self) -> Session {
        self.session_named(&format!("test-{}", self.sessions.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn session_named(&self, name: &str) -> Session {
        Session::new(self.wire(), name)
    }

    /// A new session that shows `url`.
    #[track_caller]
    pub fn open(&self, url: &str) -> Session {
        let mut session = self.session();
        session.ok("navigate", json!({"url": url}));
        session
    }

    /// Sends a signal, such as `KILL` or `STOP`, to one of this rig's processes.
    #[track_caller]
    pub fn signal(&self, pid: u32, signal: &str) {
        assert!(self.processes().iter().any(|(own, _)| *own == pid), "process {pid} is not this rig's");
        Ran::of(Command::new("sh").args(["-c", &format!("kill -{signal} {pid}")]), "").ok();
    }

    pub fn hosts(&self) -> Vec<u32> {
        self.own_processes(" host ")
    }

    pub fn relays(&self) -> Vec<u32> {
        self.own_processes(" chrome-extension://")
    }

    fn own_processes(&self, argument: &str) -> Vec<u32> {
        let start = format!("{}{argument}", env!("CARGO_BIN_EXE_tabwarden"));
        self.processes().into_iter().filter(|(_, command)| command.starts_with(&start)).map(|(pid, _)| pid).collect()
    }

    /// The id and command line of each process that belongs to this rig. Linux only.
    pub fn processes(&self) -> Vec<(u32, String)> {
        let home = self.home().to_string_lossy();
        let describe = |entry: fs::DirEntry| {
            let read =
                |name| Some(String::from_utf8_lossy(&fs::read(entry.path().join(name)).ok()?).replace('\0', " "));
            let (pid, command) = (entry.file_name().to_str()?.parse().ok()?, read("cmdline")?);
            (command.contains(&*home) || read("environ")?.contains(&*home)).then_some((pid, command))
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(describe).collect()
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The host's log:\n{}", fs::read_to_string(self.paths.log_file()).unwrap_or_default());
        }
        self.cli(&["stop"]);
    }
}
