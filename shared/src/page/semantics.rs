//! Roles and states, by ARIA 1.2 and HTML-AAM.

use super::capture::Dom;
use super::{Role, States};

pub fn role_of(dom: &Dom, place: usize) -> Role {
    if dom.items[place].is_text() {
        return Role::Text;
    }
    let native = native_role(dom, place);
    let explicit = dom.fact(place, "role").and_then(|roles| {
        roles.split_ascii_whitespace().find_map(|role| role.to_ascii_lowercase().parse::<Role>().ok())
    });
    match explicit {
        // ARIA, "Presentational Roles Conflict Resolution".
        Some(Role::None) if native.is_control() || dom.has(place, "aria-label") => native,
        // A frame must stay one whatever it calls itself, or its content would be lost.
        Some(role) if native != Role::Frame => role,
        _ => native,
    }
}

/// The root of a rich editor.
pub fn is_editor(dom: &Dom, place: usize) -> bool {
    dom.fact(place, "contenteditable").is_some_and(|state| !state.eq_ignore_ascii_case("false") && state != "inherit")
}

pub fn input_type(dom: &Dom, place: usize) -> String {
    if dom.items[place].tag == "input" { dom.get(place, "type").to_ascii_lowercase() } else { String::new() }
}

/// An element whose value the probe holds back until it is asked.
pub fn holds_value(dom: &Dom, place: usize) -> bool {
    match dom.items[place].tag {
        "textarea" => true,
        "input" => !matches!(
            &*input_type(dom, place),
            "button" | "submit" | "reset" | "image" | "checkbox" | "radio" | "hidden"
        ),
        _ => false,
    }
}

fn is_labelled(dom: &Dom, place: usize) -> bool {
    dom.has(place, "aria-label") || dom.has(place, "title") || dom.related(place, "labelled_by").next().is_some()
}

fn native_role(dom: &Dom, place: usize) -> Role {
    if is_editor(dom, place) {
        return Role::Textbox;
    }
    let within = |tags: &[&str]| dom.ancestors(place).any(|outer| tags.contains(&dom.items[outer].tag));
    let is_page_level = || !within(&["article", "aside", "main", "nav", "section", "dialog"]);
    match dom.items[place].tag {
        "a" if dom.has(place, "href") => Role::Link,
        "article" => Role::Article,
        "aside" => Role::Complementary,
        "blockquote" => Role::Blockquote,
        // HTML-AAM gives a summary no role; to an agent it is a button.
        "button" | "summary" => Role::Button,
        "caption" | "figcaption" => Role::Caption,
        "code" | "kbd" | "samp" => Role::Code,
        "dd" => Role::Definition,
        "del" | "s" | "strike" => Role::Deletion,
        "details" | "fieldset" | "optgroup" => Role::Group,
        "dialog" => Role::Dialog,
        "dt" => Role::Term,
        "em" | "i" => Role::Emphasis,
        "figure" => Role::Figure,
        "footer" if is_page_level() => Role::ContentInfo,
        "form" => Role::Form,
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => Role::Heading,
        "header" if is_page_level() => Role::Banner,
        "hr" => Role::Separator,
        "iframe" | "frame" => Role::Frame,
        "img" if dom.fact(place, "alt") == Some("") && !is_labelled(dom, place) => Role::None,
        "img" => Role::Image,
        "input" => input_role(dom, place),
        "li" => Role::ListItem,
        "main" => Role::Main,
        "mark" => Role::Mark,
        "math" => Role::Math,
        "menu" | "ol" | "ul" => Role::List,
        "meter" => Role::Meter,
        "nav" => Role::Navigation,
        "option" => Role::Option,
        "output" => Role::Status,
        "p" => Role::Paragraph,
        "pre" => Role::Pre,
        "progress" => Role::ProgressBar,
        "search" => Role::Search,
        "section" if is_labelled(dom, place) => Role::Region,
        "select" if dom.has(place, "multiple") || dom.get(place, "size").parse().is_ok_and(|size: u32| size > 1) => {
            Role::Listbox
        }
        "select" => Role::Combobox,
        "strong" | "b" => Role::Strong,
        "table" => Role::Table,
        "td" => Role::Cell,
        "textarea" => Role::Textbox,
        "th" if dom.get(place, "scope").starts_with("row") => Role::RowHeader,
        "th" => Role::ColumnHeader,
        "tr" => Role::Row,
        _ => Role::Generic,
    }
}

fn input_role(dom: &Dom, place: usize) -> Role {
    match &*input_type(dom, place) {
        "button" | "submit" | "reset" | "image" | "file" => Role::Button,
        "checkbox" => Role::Checkbox,
        "radio" => Role::Radio,
        "range" => Role::Slider,
        "number" => Role::SpinButton,
        "hidden" => Role::Generic,
        _ if dom.has(place, "list") => Role::Combobox,
        "search" => Role::Searchbox,
        _ => Role::Textbox,
    }
}

pub fn is_field(dom: &Dom, place: usize) -> bool {
    holds_value(dom, place) || is_editor(dom, place) || dom.items[place].tag == "select"
}

pub fn states_of(dom: &Dom, place: usize) -> States {
    let mut states = States::empty();
    let is_native_toggle = dom.items[place].tag == "input";
    for &(name, value) in dom.facts(place) {
        let on = value.eq_ignore_ascii_case("true");
        states |= match name {
            ":checked" => States::CHECKED,
            ":mixed" => States::MIXED,
            ":disabled" => States::DISABLED,
            ":selected" => States::SELECTED,
            ":invalid" => States::INVALID,
            ":modal" => States::MODAL,
            ":chosen" => States::CHOSEN,
            ":position" if value == "fixed" => States::FLOATING,
            "required" => States::REQUIRED,
            "readonly" => States::READONLY,
            "multiple" => States::MULTIPLE,
            "draggable" if on => States::DRAGGABLE,
            "aria-checked" if on && !is_native_toggle => States::CHECKED,
            "aria-checked" | "aria-pressed" if value == "mixed" => States::MIXED,
            "aria-disabled" if on => States::DISABLED,
            "aria-expanded" if on => States::EXPANDED,
            "aria-expanded" if value == "false" => States::COLLAPSED,
            "aria-selected" if on => States::SELECTED,
            "aria-pressed" if on => States::PRESSED,
            "aria-required" if on => States::REQUIRED,
            "aria-readonly" if on => States::READONLY,
            "aria-modal" if on => States::MODAL,
            "aria-multiselectable" if on => States::MULTIPLE,
            "aria-invalid" if !matches!(value, "" | "false") => States::INVALID,
            "aria-current" if !matches!(value, "" | "false") => States::CURRENT,
            _ => continue,
        };
    }
    match (dom.items[place].tag, dom.items[place].parent) {
        ("summary", Some(details)) if dom.has(details, ":open") => states | States::EXPANDED,
        ("summary", _) => states | States::COLLAPSED,
        ("ol", _) if !dom.has(place, ":unnumbered") => states | States::ORDERED,
        _ => states,
    }
}

pub fn heading_level(dom: &Dom, place: usize) -> u8 {
    let native = dom.items[place].tag.strip_prefix('h').and_then(|digit| digit.parse().ok());
    dom.get(place, "aria-level").parse().ok().or(native).unwrap_or(2u8).clamp(1, 6)
}
