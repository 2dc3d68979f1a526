//! What the host asks of the engine in one frame, and what it gets back.

use serde::{Deserialize, Serialize};

use crate::page::{Head, Target};

/// How long a reply waits for something that fades or slides in.
pub const LONGEST_TRANSITION_MS: u32 = 600;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Outline(Look),
    Aim(Aim),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Look {
    /// Of a large document, only what has changed.
    pub changed: bool,
    /// First lets the page finish what an input set off.
    pub settle: bool,
    pub urls: bool,
    pub rich: bool,
    pub on_screen: bool,
    /// CSS for the elements to flag as chosen.
    pub chosen: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outlined {
    pub head: Head,
    /// As [`crate::page::pack`] writes them.
    pub nodes: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Locator {
    Id(u32),
    Css(String),
    Point([f64; 2]),
    /// The link to this address.
    Link(String),
    Focus,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// Nothing is scrolled, waited for or required.
    Look,
    Click,
    /// Like a click, but the element may be disabled.
    Hover,
    /// To take the focus: it must be enabled, and not covered.
    Keys,
    /// Like keys, and a label or wrapper stands for its field.
    Edit,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aim {
    pub locator: Locator,
    pub purpose: Purpose,
    /// The point within the element, from its top left corner.
    pub offset: Option<[f64; 2]>,
    /// How long to wait for it to be there, steady, enabled and on top.
    pub patience_ms: u32,
}

/// Left, top, width and height in CSS pixels of a frame's window.
pub type Bounds = [f64; 4];

/// The probe's facts about one element.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measure {
    pub id: u32,
    pub tag: String,
    pub input_type: String,
    pub editor: bool,
    /// The page cannot tell an edit command in it from the browser's own input.
    pub is_plain_field: bool,
    pub read_only: bool,
    pub max_length: Option<usize>,
    pub disabled: bool,
    pub inert: bool,
    pub moving: bool,
    /// One for each line that it spans; none if it is not shown.
    pub boxes: Vec<Bounds>,
    pub bounds: Bounds,
    pub labels: Vec<(u32, Vec<Bounds>)>,
    /// What Enter in this field would press: its form's default button, or else the form.
    pub submitter: Option<u32>,
    pub window: [f64; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// The element, its label, or a plain part of either.
    Own,
    /// Another control inside it.
    Nested,
    /// A control or shadow host around it, which takes its pointer events.
    Wrapper,
    /// A small neighbour that lies over it.
    Adornment,
    Other,
    None,
}

/// What a pointer would reach at one point.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hit {
    pub id: u32,
    pub relation: Relation,
    pub frame: bool,
    /// Its tag, with its id or first class.
    pub says: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Aimed {
    pub measure: Measure,
    /// Where the pointer reaches it, in its frame's window.
    pub point: Option<[f64; 2]>,
    /// The frame element that would take the input.
    pub frame: Option<u32>,
    /// Its surroundings.
    pub scene: Outlined,
    /// The node of the element that was asked for, or of the control that it is a part of.
    pub index: usize,
    pub own: Described,
    /// Each node that the pointer would activate, innermost first.
    pub activated: Vec<(usize, Target)>,
    pub submitter: Option<(usize, Target)>,
}

/// The very element that was asked for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Described {
    pub role: u8,
    pub states: u32,
    pub name: String,
    pub value: String,
    pub target: Target,
}
