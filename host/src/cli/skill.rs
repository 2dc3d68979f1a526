//! `tabwarden install-skill`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::doors::instructions;
use crate::lifecycle::process;
use crate::paths::Paths;

/// Ends each file that this writes. One without it is somebody's own, and stays.
const MARK: &str = "<!-- Written by `tabwarden install-skill`, which replaces this file while it has this line. -->\n";

struct Agent {
    name: &'static str,
    /// Its folder under the home folder, and the variable that moves it.
    folder: &'static str,
    variable: Option<&'static str>,
    /// Where its MCP servers are set, and in what form.
    settings: &'static str,
    form: Form,
}

enum Form {
    McpServers,
    Codex,
    OpenCode,
}

const AGENTS: [Agent; 6] = [
    Agent {
        name: "Claude Code",
        folder: ".claude",
        variable: Some("CLAUDE_CONFIG_DIR"),
        settings: "~/.claude.json, or a project's .mcp.json",
        form: Form::McpServers,
    },
    Agent {
        name: "Codex",
        folder: ".codex",
        variable: Some("CODEX_HOME"),
        settings: "~/.codex/config.toml",
        form: Form::Codex,
    },
    Agent { name: "Cursor", folder: ".cursor", variable: None, settings: "~/.cursor/mcp.json", form: Form::McpServers },
    Agent {
        name: "Gemini CLI",
        folder: ".gemini",
        variable: None,
        settings: "~/.gemini/settings.json",
        form: Form::McpServers,
    },
    Agent {
        name: "Copilot CLI",
        folder: ".copilot",
        variable: None,
        settings: "~/.copilot/mcp-config.json",
        form: Form::McpServers,
    },
    Agent {
        name: "OpenCode",
        folder: ".config/opencode",
        variable: None,
        settings: "~/.config/opencode/opencode.json",
        form: Form::OpenCode,
    },
];

#[derive(clap::Args)]
pub struct InstallSkill {
    /// Write it under this skills folder, instead of those of the agents found
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
}

impl InstallSkill {
    pub fn run(&self, paths: &Paths) -> Result<()> {
        let home = etcetera::home_dir()?;
        let folder = |agent: &Agent| {
            let moved = agent.variable.and_then(std::env::var_os).map(PathBuf::from);
            moved.unwrap_or_else(|| home.join(agent.folder))
        };
        let found: Vec<_> = AGENTS.iter().filter(|agent| self.dir.is_none() && folder(agent).is_dir()).collect();
        for agent in &found {
            println!("{}: {}", agent.name, write(&folder(agent).join("skills"))?);
            println!("For MCP, add to {}:\n{}\n", agent.settings, settings(paths, &agent.form)?);
        }
        if found.is_empty() {
            // Many agents read this folder besides their own.
            println!("{}", write(&self.dir.clone().unwrap_or_else(|| home.join(".agents/skills")))?);
            println!("For MCP, most clients take:\n{}", settings(paths, &Form::McpServers)?);
        }
        Ok(())
    }
}

/// Says what it did.
fn write(skills: &Path) -> Result<String> {
    let folder = skills.join("tabwarden");
    let file = folder.join("SKILL.md");
    if fs::read(&file).is_ok_and(|old| !old.ends_with(MARK.as_bytes())) {
        return Ok(format!("kept your own {}; remove it to get this version's", file.display()));
    }
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(&file, format!("{}\n{MARK}", instructions::skill())))
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(format!("wrote {}", file.display()))
}

fn settings(paths: &Paths, form: &Form) -> Result<String> {
    let program = process::own_program()?.to_string_lossy().into_owned();
    let env: Value =
        paths.environment().into_iter().map(|(name, value)| (name, value.to_string_lossy().into_owned())).collect();
    let server = json!({"command": program, "args": ["mcp"], "env": env});
    Ok(match form {
        Form::McpServers => json!({"mcpServers": {"tabwarden": server}}).to_string(),
        Form::OpenCode => {
            json!({"mcp": {"tabwarden": {"type": "local", "command": [program, "mcp"], "environment": env}}})
                .to_string()
        }
        Form::Codex => {
            let mut server = server;
            // Its default of 60 s would cut an approval short.
            server["tool_timeout_sec"] = 600.into();
            toml::to_string(&json!({"mcp_servers": {"tabwarden": server}}))?.trim_end().to_owned()
        }
    })
}
