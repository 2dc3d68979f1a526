//! What a file is, and whether it may leave the machine.

use std::path::Path;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};
use image::ImageFormat;

const SECRET_FILES: &str = ".env* *.env .envrc .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .git-credentials .my.cnf \
    .s3cfg .boto .dockercfg .vault-token *_history id_rsa* id_dsa* id_ecdsa* id_ed25519* *.{pem,key,p8,p12,pfx,ppk,jks,keystore} \
    *.{kdbx,gpg,ovpn,tfvars,tfstate,tfstate.backup} kubeconfig shadow {secret,secrets,credential,credentials} \
    *{secret,credential,password,service-account,service_account}*.{json,yml,yaml,toml,ini,txt,csv,xml,conf,cfg,properties}";
const SECRET_FOLDERS: [&str; 8] = [".ssh", ".aws", ".gnupg", ".kube", ".docker", ".azure", ".password-store", ".git"];
const BUILD_FOLDERS: [&str; 11] =
    ["node_modules", "target", "dist", "build", "coverage", "__pycache__", ".venv", "venv", ".next", ".cache", ".git"];

static SECRET_NAMES: LazyLock<GlobSet> = LazyLock::new(|| {
    let glob = |pattern| GlobBuilder::new(pattern).case_insensitive(true).build().expect("the patterns are fixed");
    GlobSet::new(SECRET_FILES.split_whitespace().map(glob)).expect("the patterns are fixed")
});

pub fn looks_secret(path: &Path) -> bool {
    path.file_name().is_some_and(|name| SECRET_NAMES.is_match(name))
        || path.iter().any(|part| SECRET_FOLDERS.iter().any(|folder| part == *folder))
}

pub fn is_build_folder(name: &std::ffi::OsStr) -> bool {
    BUILD_FOLDERS.iter().any(|folder| name == *folder)
}

/// The extension that an image's or a PDF's first bytes call for. A browser takes a file's type from its extension.
pub fn true_extension(head: &[u8]) -> Option<&'static str> {
    match image::guess_format(head) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP | ImageFormat::Gif)) => {
            format.extensions_str().first().copied()
        }
        _ => head.starts_with(b"%PDF-").then_some("pdf"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_known_by_name_and_code_about_them_is_not() {
        for name in ["a/.env.local", "prod.env", "TLS.KEY", "h/.ssh/config", "client_secret_1.json", "a/credentials"] {
            assert!(looks_secret(Path::new(name)), "{name}");
        }
        for name in ["src/secrets/mod.rs", "credential.rs", "keys.ts", "environment.md", ".gitignore"] {
            assert!(!looks_secret(Path::new(name)), "{name}");
        }
    }
}
