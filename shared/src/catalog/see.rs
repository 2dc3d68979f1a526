//! The arguments of the See family.

super::args! {
    /// See the page: its visible text, and each control with a ref such as @e3.
    pub struct Snapshot {
        /// Default: text on the CLI and MCP, tree elsewhere.
        pub format: Option<SnapshotFormat>,
        /// Size of a chunk of text; 0 for no limit. Default 25000.
        pub max_chars: Option<usize>,
        /// Which chunk, from 1.
        pub chunk: Option<usize>,
        /// Only controls and headings.
        #[serde(default)]
        pub interactive: bool,
        /// Only what is in the window.
        #[serde(default)]
        pub viewport: bool,
        /// Only this part: a ref or CSS.
        pub selector: Option<String>,
        /// Only this many levels.
        pub depth: Option<u16>,
        /// Show link addresses.
        #[serde(default)]
        pub urls: bool,
        /// Only what changed since you last looked, as text.
        #[serde(default)]
        pub changes: bool,
    }

    #[derive(Copy, PartialEq)]
    pub enum SnapshotFormat { Text, Tree }

    /// Search the page's text and controls.
    pub struct Find {
        /// Words that must all occur, in any case.
        pub query: String,
    }

    /// Read the main content as Markdown.
    pub struct Read {
        /// Read every match of this ref or CSS instead.
        pub selector: Option<String>,
        /// Size of a chunk; 0 for no limit. Default 25000.
        pub max_chars: Option<usize>,
        /// Which chunk, from 1.
        pub chunk: Option<usize>,
        /// Keep link addresses.
        #[serde(default)]
        pub urls: bool,
    }

    /// Show one element's role, name, value, states, box and attributes.
    pub struct Inspect {
        /// A ref or CSS.
        pub selector: String,
    }

    /// Take a picture of the window, an element or the whole page, with secrets painted over.
    pub struct Screenshot {
        /// Default: by the extension of path, else png.
        pub format: Option<ImageFormat>,
        /// For jpeg, 0 to 100.
        pub quality: Option<u8>,
        /// Only this element: a ref or CSS.
        pub selector: Option<String>,
        /// The whole page, not just the window.
        #[serde(default)]
        pub full_page: bool,
        /// Draw the refs on it.
        #[serde(default)]
        pub marks: bool,
        /// Write it to this file.
        pub path: Option<String>,
    }

    #[derive(Copy, PartialEq)]
    pub enum ImageFormat { Png, Jpeg }

    /// Print the page to a PDF file that lacks its secrets.
    pub struct SaveAsPdf {
        /// Default letter.
        pub paper_format: Option<Paper>,
        #[serde(default)]
        pub landscape: bool,
        /// 0.1 to 2.
        pub scale: Option<f64>,
        /// Default true.
        pub print_background: Option<bool>,
        /// Write it to this file.
        pub path: Option<String>,
        /// Without path: its name in the output folder.
        pub file_name: Option<String>,
    }

    #[derive(Copy)]
    pub enum Paper { Letter, Legal, Tabloid, A3, A4 }

    /// List the tab's console messages and uncaught errors.
    pub struct Console {
        /// Default list.
        pub cmd: Option<Recording>,
        /// Only messages that contain this.
        pub filter: Option<String>,
    }

    /// Record the tab's requests, without cookies, headers or request bodies.
    pub struct Network {
        pub cmd: Recording,
        /// For list: only addresses that contain this.
        pub filter: Option<String>,
        /// For detail.
        #[serde(rename = "requestId")]
        pub request_id: Option<String>,
    }

    #[derive(Copy, PartialEq)]
    pub enum Recording { Start, Stop, List, Detail }
}
