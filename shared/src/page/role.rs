//! ARIA roles, and the few of our own that an agent needs beside them.

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::EnumString, strum::IntoStaticStr, strum::FromRepr,
)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Role {
    #[default]
    Generic,
    #[strum(serialize = "presentation", to_string = "none")]
    None,
    #[strum(serialize = "StaticText")]
    Text,
    #[strum(serialize = "Iframe")]
    Frame,
    /// Text whose line breaks and spaces count.
    #[strum(serialize = "Pre")]
    Pre,
    Alert,
    AlertDialog,
    Application,
    Article,
    Banner,
    Blockquote,
    Button,
    Caption,
    Cell,
    Checkbox,
    Code,
    ColumnHeader,
    Combobox,
    Complementary,
    ContentInfo,
    Definition,
    Deletion,
    Dialog,
    Document,
    Emphasis,
    Feed,
    Figure,
    Form,
    Grid,
    GridCell,
    Group,
    Heading,
    #[strum(serialize = "img", to_string = "image")]
    Image,
    Insertion,
    Link,
    #[strum(serialize = "directory", to_string = "list")]
    List,
    Listbox,
    ListItem,
    Log,
    Main,
    Mark,
    Marquee,
    Math,
    Menu,
    MenuBar,
    MenuItem,
    MenuItemCheckbox,
    MenuItemRadio,
    Meter,
    Navigation,
    Note,
    Option,
    Paragraph,
    ProgressBar,
    Radio,
    RadioGroup,
    Region,
    Row,
    RowGroup,
    RowHeader,
    Scrollbar,
    Search,
    Searchbox,
    Separator,
    Slider,
    SpinButton,
    Status,
    Strong,
    Subscript,
    Superscript,
    Switch,
    Tab,
    Table,
    TabList,
    TabPanel,
    Term,
    Textbox,
    Time,
    Timer,
    Toolbar,
    Tooltip,
    Tree,
    TreeGrid,
    TreeItem,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// Something a person operates, which therefore has a ref.
    pub fn is_control(self) -> bool {
        use Role::*;
        self.takes_text()
            || self.is_checkable()
            || matches!(self, Button | Link | Listbox | MenuItem | Option | Slider | Tab | TreeItem)
    }

    pub fn takes_text(self) -> bool {
        matches!(self, Self::Textbox | Self::Searchbox | Self::Combobox | Self::SpinButton)
    }

    pub fn is_checkable(self) -> bool {
        matches!(self, Self::Checkbox | Self::Radio | Self::Switch | Self::MenuItemCheckbox | Self::MenuItemRadio)
    }

    pub fn is_dialog(self) -> bool {
        matches!(self, Self::Dialog | Self::AlertDialog)
    }

    pub fn is_cell(self) -> bool {
        matches!(self, Self::Cell | Self::GridCell | Self::ColumnHeader | Self::RowHeader)
    }

    pub fn is_table(self) -> bool {
        matches!(self, Self::Table | Self::Grid | Self::TreeGrid)
    }

    /// ARIA 1.2, "Roles Supporting Name from Content".
    pub fn is_named_by_content(self) -> bool {
        use Role::*;
        self.is_checkable()
            || self.is_cell()
            || matches!(self, Button | Heading | Link | MenuItem | Option | Row | Tab | Tooltip | TreeItem)
    }
}
