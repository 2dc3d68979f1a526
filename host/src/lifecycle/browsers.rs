//! The Chromium-family browsers, and where each platform keeps them.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use etcetera::BaseStrategy;
use tabwarden_shared::link::NATIVE_HOST;

pub struct Browser {
    pub name: &'static str,
    linux: Places,
    macos: Places,
    windows: Places,
}

struct Places {
    programs: &'static [&'static str],
    /// Its profiles, under [`System::settings`].
    data: &'static str,
    /// Where it looks for native hosts: a folder under [`System::settings`], or a registry key under `Software`.
    hosts: &'static str,
}

const fn places(programs: &'static [&'static str], data: &'static str, hosts: &'static str) -> Places {
    Places { programs, data, hosts }
}

/// In the order that `launch` prefers. Branded Chrome is last because it ignores `--load-extension`.
pub static BROWSERS: [Browser; 5] = [
    Browser {
        name: "Chromium",
        linux: places(&["chromium", "chromium-browser"], "chromium", "chromium"),
        macos: places(&["Chromium.app/Contents/MacOS/Chromium"], "Chromium", "Chromium"),
        windows: places(&["Chromium/Application/chrome.exe"], "Chromium", "Chromium"),
    },
    Browser {
        name: "Edge",
        linux: places(&["microsoft-edge", "microsoft-edge-stable"], "microsoft-edge", "microsoft-edge"),
        macos: places(&["Microsoft Edge.app/Contents/MacOS/Microsoft Edge"], "Microsoft Edge", "Microsoft Edge"),
        windows: places(&["Microsoft/Edge/Application/msedge.exe"], "Microsoft/Edge", r"Microsoft\Edge"),
    },
    Browser {
        name: "Brave",
        linux: places(&["brave-browser", "brave"], BRAVE, BRAVE),
        macos: places(&["Brave Browser.app/Contents/MacOS/Brave Browser"], BRAVE, "Google/Chrome"),
        windows: places(&["BraveSoftware/Brave-Browser/Application/brave.exe"], BRAVE, r"Google\Chrome"),
    },
    Browser {
        name: "Vivaldi",
        linux: places(&["vivaldi", "vivaldi-stable"], "vivaldi", "vivaldi"),
        macos: places(&["Vivaldi.app/Contents/MacOS/Vivaldi"], "Vivaldi", "Vivaldi"),
        windows: places(&["Vivaldi/Application/vivaldi.exe"], "Vivaldi", r"Google\Chrome"),
    },
    Browser {
        name: BRANDED_CHROME,
        linux: places(&["google-chrome", "google-chrome-stable"], "google-chrome", "google-chrome"),
        macos: places(&["Google Chrome.app/Contents/MacOS/Google Chrome"], "Google/Chrome", "Google/Chrome"),
        windows: places(&["Google/Chrome/Application/chrome.exe"], "Google/Chrome", r"Google\Chrome"),
    },
];

const BRAVE: &str = "BraveSoftware/Brave-Browser";
const BRANDED_CHROME: &str = "Chrome";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Os {
    Linux,
    MacOs,
    Windows,
}

/// Where a browser learns of the relay.
#[derive(Clone, Debug, PartialEq)]
pub enum Registration {
    /// The manifest itself.
    File(PathBuf),
    /// A key whose value is the manifest's path.
    Registry(String),
}

impl Registration {
    /// For a browser that keeps its profiles in `data`.
    pub fn file_under(data: &Path) -> Self {
        Self::File(data.join("NativeMessagingHosts").join(format!("{NATIVE_HOST}.json")))
    }
}

pub struct System {
    pub os: Os,
    /// Where browsers keep this user's settings.
    pub settings: PathBuf,
    pub program_dirs: Vec<PathBuf>,
}

impl System {
    pub fn current() -> Result<Self> {
        let usual = etcetera::base_strategy::choose_native_strategy()?;
        Ok(if cfg!(windows) {
            let dirs = ["LOCALAPPDATA", "ProgramFiles", "ProgramFiles(x86)"].into_iter().filter_map(env::var_os);
            Self { os: Os::Windows, settings: usual.cache_dir(), program_dirs: dirs.map(PathBuf::from).collect() }
        } else if cfg!(target_os = "macos") {
            let program_dirs = vec!["/Applications".into(), usual.home_dir().join("Applications")];
            Self { os: Os::MacOs, settings: usual.data_dir(), program_dirs }
        } else {
            let program_dirs = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
            Self { os: Os::Linux, settings: usual.config_dir(), program_dirs }
        })
    }

    fn places(&self, browser: &'static Browser) -> &'static Places {
        match self.os {
            Os::Linux => &browser.linux,
            Os::MacOs => &browser.macos,
            Os::Windows => &browser.windows,
        }
    }

    pub fn program(&self, browser: &'static Browser) -> Option<PathBuf> {
        let names = self.places(browser).programs;
        self.program_dirs.iter().flat_map(|dir| names.iter().map(|name| dir.join(name))).find(|path| path.is_file())
    }

    /// The browsers that are installed, or have been run.
    pub fn found(&self) -> impl Iterator<Item = &'static Browser> {
        let has_run = |browser| self.settings.join(self.places(browser).data).is_dir();
        BROWSERS.iter().filter(move |browser| self.program(browser).is_some() || has_run(browser))
    }

    /// The folders that may be profiles of this browser.
    pub fn profiles(&self, browser: &'static Browser) -> Vec<PathBuf> {
        let data = self.settings.join(self.places(browser).data);
        let data = if self.os == Os::Windows { data.join("User Data") } else { data };
        data.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    }

    pub fn registration(&self, browser: &'static Browser) -> Registration {
        let hosts = self.places(browser).hosts;
        match self.os {
            Os::Windows => Registration::Registry(format!(r"HKCU\Software\{hosts}\NativeMessagingHosts\{NATIVE_HOST}")),
            Os::Linux | Os::MacOs => Registration::file_under(&self.settings.join(hosts)),
        }
    }

    /// Whether `program` is Google's own build.
    pub fn is_branded_chrome(&self, program: &Path) -> bool {
        let mut chrome = BROWSERS.iter().filter(|browser| browser.name == BRANDED_CHROME);
        chrome.any(|browser| self.places(browser).programs.iter().any(|name| program.ends_with(name)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn system(os: Os, settings: impl Into<PathBuf>) -> System {
        System { os, settings: settings.into(), program_dirs: Vec::new() }
    }

    fn registrations(system: &System) -> Vec<Registration> {
        BROWSERS.iter().map(|browser| system.registration(browser)).collect()
    }

    #[test]
    fn linux_and_macos_keep_the_manifest_with_the_browsers_settings() {
        let file =
            |folder| Registration::File(format!("/s/{folder}/NativeMessagingHosts/dev.tabwarden.host.json").into());
        let linux = ["chromium", "microsoft-edge", "BraveSoftware/Brave-Browser", "vivaldi", "google-chrome"];
        assert_eq!(registrations(&system(Os::Linux, "/s")), linux.map(file));
        let macos = ["Chromium", "Microsoft Edge", "Google/Chrome", "Vivaldi", "Google/Chrome"];
        assert_eq!(registrations(&system(Os::MacOs, "/s")), macos.map(file));
    }

    #[test]
    fn windows_names_the_manifest_in_the_users_registry() {
        let key =
            |maker| Registration::Registry(format!(r"HKCU\Software\{maker}\NativeMessagingHosts\dev.tabwarden.host"));
        let makers = ["Chromium", r"Microsoft\Edge", r"Google\Chrome", r"Google\Chrome", r"Google\Chrome"];
        assert_eq!(registrations(&system(Os::Windows, "C:")), makers.map(key));
    }

    #[test]
    fn a_browser_is_found_by_its_program_or_its_settings() {
        let folder = tempfile::tempdir().unwrap();
        let chrome = folder.path().join("Google Chrome.app/Contents/MacOS/Google Chrome");
        std::fs::create_dir_all(chrome.parent().unwrap()).unwrap();
        std::fs::write(&chrome, "").unwrap();
        std::fs::create_dir(folder.path().join("Vivaldi")).unwrap();
        let mac = System { program_dirs: vec![folder.path().into()], ..system(Os::MacOs, folder.path()) };
        assert_eq!(mac.found().map(|browser| browser.name).collect::<Vec<_>>(), ["Vivaldi", "Chrome"]);
        assert!(mac.is_branded_chrome(&chrome));
        assert!(!mac.is_branded_chrome(Path::new("/Applications/Chromium.app/Contents/MacOS/Chromium")));
    }
}
