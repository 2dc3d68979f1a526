//! The command of each action, derived from the catalog.

use clap::builder::PossibleValuesParser;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use serde_json::{Map, Value};
use tabwarden_shared::catalog::{SPECS, Spec};

use super::action::Options;
use super::argument::{Argument, Kind};

/// The action that `words` name, and the other words. `--session` and `--output` may come before it.
pub fn find_action(words: &[String]) -> Option<(&'static Spec, Vec<String>)> {
    let mut index = 0;
    while let Some(flag) = words.get(index)?.strip_prefix("--") {
        match flag.split_once('=').map_or((flag, 2), |(flag, _)| (flag, 1)) {
            ("session" | "output", width) => index += width,
            ("dry-run", _) => index += 1,
            _ => return None,
        }
    }
    let spec = Spec::named(&words[index].replace('-', "_"))?;
    Some((spec, [&words[..index], &words[index + 1..]].concat()))
}

/// For help and completions.
pub fn all_commands() -> impl Iterator<Item = Command> {
    SPECS.iter().map(|spec| Grammar::of(spec).command(false))
}

pub struct Grammar {
    spec: &'static Spec,
    pub about: String,
    pub own: Vec<Argument>,
    common: Vec<Argument>,
}

impl Grammar {
    pub fn of(spec: &'static Spec) -> Self {
        let schema = spec.schema();
        let about = schema["description"].as_str().unwrap_or_default().to_owned();
        Self { spec, about, own: Argument::all_of(&schema), common: Argument::common() }
    }

    fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.own.iter().chain(&self.common)
    }

    fn positionals(&self) -> impl Iterator<Item = &Argument> {
        self.spec.positional.iter().filter_map(|name| self.own.iter().find(|argument| argument.name == *name))
    }

    /// With `dashes`, a word that starts with `-` and is no flag counts as a value.
    fn command(&self, dashes: bool) -> Command {
        let name = self.spec.name;
        let positionals = self.positionals().map(|argument| {
            let is_list = argument.kind == Kind::List;
            let word = Arg::new(position_id(argument)).value_name(argument.name.to_uppercase()).help(help(argument));
            word.num_args(if is_list { 1..=usize::MAX } else { 1..=1 }).allow_hyphen_values(dashes && !is_list)
        });
        let own = self.own.iter().map(|argument| flag(argument).hide(self.spec.positional.contains(&&*argument.name)));
        let common = self.common.iter().map(|argument| flag(argument).help_heading(Options::HEADING));
        let command = Command::new(name).bin_name(format!("tabwarden {name}")).args(positionals).args(own);
        Options::augment_args(command.args(common))
            .aliases(name.contains('_').then(|| name.replace('_', "-")))
            .about(self.about.clone())
            .long_about(None)
            .after_help(format!("Example: {}\nReturns: {}", self.example(), self.spec.returns))
    }

    /// The catalog's example as a line of shell.
    pub fn example(&self) -> String {
        let mut example: Map<String, Value> = serde_json::from_str(self.spec.example).expect("an example is JSON");
        let mut words = vec!["tabwarden".to_owned(), self.spec.name.to_owned()];
        let given: Vec<_> = self.positionals().map_while(|argument| example.remove(&argument.name)).collect();
        words.extend(
            given.iter().flat_map(|value| value.as_array().cloned().unwrap_or(vec![value.clone()])).map(quoted),
        );
        for argument in &self.own {
            match example.remove(&argument.name) {
                Some(value) if reads_stdin(argument) => words.insert(0, format!("echo {} |", quoted(value))),
                Some(Value::Bool(true)) => words.push(format!("--{}", argument.flag())),
                Some(value) => words.push(format!("--{} {}", argument.flag(), quoted(value))),
                None => {}
            }
        }
        words.join(" ")
    }

    /// `stdin` is asked for only if a required JSON argument was not given.
    pub fn parse(
        &self,
        words: &[String],
        stdin: impl Fn() -> Result<String, String>,
    ) -> Result<(Map<String, Value>, Options), clap::Error> {
        let words = self.join_switches(words);
        let mut command = self.command(!self.has_unknown_flag(&words)).no_binary_name(true);
        let matches = command.try_get_matches_from_mut(words)?;
        let args = self.values(&matches, stdin).map_err(|why| command.error(ErrorKind::InvalidValue, why))?;
        Ok((args, Options::from_arg_matches(&matches)?))
    }

    /// `-5` and `- item` are values, but a misspelt `--flag` must never be typed into a page.
    fn has_unknown_flag(&self, words: &[String]) -> bool {
        let flags = words.iter().take_while(|word| *word != "--").filter_map(|word| word.strip_prefix("--"));
        let names = flags.filter_map(|flag| flag.split('=').next());
        let is_known = |name: &str| {
            ["help", "session", "output", "dry-run"].contains(&name)
                || self.arguments().flat_map(spellings).any(|known| known == name)
        };
        let looks_like_flag =
            |name: &&str| name.starts_with(char::is_alphabetic) && !name.contains(char::is_whitespace);
        !names.filter(looks_like_flag).all(is_known)
    }

    /// Makes `--checked false` into `--checked=false`.
    fn join_switches(&self, words: &[String]) -> Vec<String> {
        let switches = self.own.iter().filter(|argument| argument.kind == Kind::Switch);
        let switches: Vec<_> = switches.flat_map(spellings).map(|flag| format!("--{flag}")).collect();
        words.iter().fold(Vec::new(), |mut joined: Vec<String>, word| {
            match joined.last_mut() {
                Some(last) if switches.contains(last) && word.parse::<bool>().is_ok() => *last += &format!("={word}"),
                _ => joined.push(word.clone()),
            }
            joined
        })
    }

    fn values(
        &self,
        matches: &ArgMatches,
        stdin: impl Fn() -> Result<String, String>,
    ) -> Result<Map<String, Value>, String> {
        let given = |id: &str| matches.get_many::<String>(id).into_iter().flatten().cloned().collect::<Vec<_>>();
        let mut args = Map::new();
        // Bare words go, in order, to the positional arguments that no flag has set.
        let mut bare = self.positionals().flat_map(|argument| given(&position_id(argument)));
        let named = self.arguments().filter(|argument| !self.spec.positional.contains(&&*argument.name));
        for (index, argument) in self.positionals().chain(named).enumerate() {
            let mut words = given(&argument.name);
            if words.is_empty() && index < self.spec.positional.len() {
                words.extend(bare.by_ref().take(if argument.kind == Kind::List { usize::MAX } else { 1 }));
            }
            if words.is_empty() && reads_stdin(argument) {
                words.push(stdin()?);
            }
            if !words.is_empty() {
                args.insert(argument.name.clone(), argument.value(&words)?);
            }
        }
        bare.next().map_or(Ok(args), |word| Err(format!("unexpected argument '{word}'")))
    }
}

fn position_id(argument: &Argument) -> String {
    format!("<{}>", argument.name)
}

fn reads_stdin(argument: &Argument) -> bool {
    argument.required && argument.kind == Kind::Json
}

fn spellings(argument: &Argument) -> [String; 2] {
    [argument.flag(), argument.name.clone()]
}

fn help(argument: &Argument) -> String {
    let choices = (!argument.choices.is_empty()).then(|| format!("One of: {}.", argument.choices.join(", ")));
    let stdin = reads_stdin(argument).then(|| "JSON; read from stdin if absent.".to_owned());
    let parts: Vec<_> = [argument.help.clone()].into_iter().chain(choices).chain(stdin).collect();
    parts.join(" ").trim().to_owned()
}

fn flag(argument: &Argument) -> Arg {
    let [long, exact] = spellings(argument);
    let flag = Arg::new(argument.name.clone()).aliases((exact != long).then_some(exact)).help(help(argument));
    let flag = flag.long(long);
    match argument.kind {
        Kind::Switch => flag.value_name("BOOL").num_args(0..=1).require_equals(true).default_missing_value("true"),
        Kind::List => flag.value_name("TEXT").action(ArgAction::Append).allow_hyphen_values(true),
        Kind::Number => flag.value_name("N").allow_hyphen_values(true),
        Kind::Json => flag.value_name("JSON"),
        Kind::Text if argument.choices.is_empty() => flag.value_name("TEXT").allow_hyphen_values(true),
        Kind::Text => flag
            .value_name("WORD")
            .value_parser(PossibleValuesParser::new(argument.choices.clone()))
            .hide_possible_values(true),
    }
}

fn quoted(value: Value) -> String {
    let word = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let is_plain = word.chars().all(|letter| letter.is_alphanumeric() || "@:/.+-_".contains(letter));
    if is_plain { word } else { format!("'{word}'") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(line: &[&str]) -> Result<Value, String> {
        let words: Vec<_> = line.iter().map(ToString::to_string).collect();
        let (spec, rest) = find_action(&words).ok_or("no action")?;
        let parsed = Grammar::of(spec).parse(&rest, || Ok("[1]".into()));
        parsed.map(|(args, _)| args.into()).map_err(|fault| fault.to_string())
    }

    #[track_caller]
    fn check(line: &[&str], expected: Value) {
        assert_eq!(parse(line), Ok(expected));
    }

    #[test]
    fn every_command_is_well_formed() {
        all_commands().for_each(Command::debug_assert);
    }

    #[test]
    fn words_become_the_catalogs_arguments() {
        check(&["snapshot", "--interactive", "--max-chars", "0"], json!({"interactive": true, "max_chars": 0}));
        check(&["snapshot", "--max_chars=5", "--format", "tree"], json!({"max_chars": 5, "format": "tree"}));
        check(&["--session", "a", "navigate", "--new-tab", "a.test"], json!({"url": "a.test", "newTab": true}));
        check(&["--output=json", "save-as-pdf", "--tabId", "4"], json!({"tabId": 4}));
        check(&["check", "@e1", "--checked=false"], json!({"selector": "@e1", "checked": false}));
        check(&["check", "--checked", "false", "@e1"], json!({"selector": "@e1", "checked": false}));
        check(&["fill", "--selector", "@e1", "007"], json!({"selector": "@e1", "value": "007"}));
        check(&["fill", "@e1", ""], json!({"selector": "@e1", "value": ""}));
        check(
            &["upload", "@e1", "a", "b", "--intent", "cv"],
            json!({"selector": "@e1", "files": ["a", "b"], "intent": "cv"}),
        );
        check(&["select", "@e1", "--values", "a", "--values", "b"], json!({"selector": "@e1", "values": ["a", "b"]}));
        check(&["cdp", "A.b", "--params", r#"{"c": 1}"#], json!({"method": "A.b", "params": {"c": 1}}));
        check(&["batch"], json!({"steps": [1]}));
    }

    #[test]
    fn a_value_may_start_with_a_dash() {
        check(&["scroll", "--dy", "-300.5"], json!({"dy": -300.5}));
        for value in ["-5", "- item", "-x", "-hello", "-- Ada", "---", "-"] {
            check(&["fill", "@e1", value, "--tab-id", "2"], json!({"selector": "@e1", "value": value, "tabId": 2}));
        }
        check(&["type", "--", "--force"], json!({"text": "--force"}));
        check(&["fill", "@e1", "--value", "--force"], json!({"selector": "@e1", "value": "--force"}));
    }

    #[test]
    fn mistakes_are_named_and_never_typed() {
        let fault = |line| parse(line).unwrap_err();
        assert!(fault(&["fill", "@e1", "--credential-reff=bank"]).contains("--credential-ref"));
        assert!(fault(&["type", "--selecter"]).contains("unexpected argument '--selecter'"));
        assert!(fault(&["snapshot", "--depth", "deep"]).contains("depth takes a number, not deep"));
        assert!(fault(&["click", "--selector", "a", "b"]).contains("unexpected argument 'b'"));
        assert!(fault(&["scroll", "--to", "middle"]).contains("top, bottom"));
    }
}
