//! Text that is open in the script editor or the shader editor.

use catalog::{Result, bail};
use godot::classes::{CodeEdit, Control};
use godot::prelude::*;
use project::ResPath;

use super::{editor, internals};

pub struct Buffer {
    pub path: String,
    pub code: Gd<CodeEdit>,
}

/// Each tab of the script editor with its script's path, or an empty one for other text.
pub fn script_tabs() -> Vec<(String, Gd<Control>, Option<Gd<CodeEdit>>)> {
    let Some(script_editor) = editor().get_script_editor() else { return Vec::new() };
    let scripts = script_editor.get_open_scripts();
    let mut paths = scripts.iter_shared().map(|script| script.get_path().to_string());
    let tabs = script_editor.get_open_script_editors();
    tabs.iter_shared()
        .map(|tab| {
            let path = if tab.is_class("ScriptTextEditor") { paths.next() } else { None };
            let code = tab.get_base_editor().and_then(|code| code.try_cast().ok());
            (path.unwrap_or_default(), tab.upcast(), code)
        })
        .collect()
}

pub fn all() -> Result<Vec<Buffer>> {
    let scripts = script_tabs().into_iter().filter_map(|(path, _, code)| Some((path, code?)));
    let all = scripts.chain(internals::text_file_tabs()?).chain(internals::shader_tabs()?);
    Ok(all.filter(|(path, _)| !path.is_empty()).map(|(path, code)| Buffer { path, code }).collect())
}

pub fn of(path: &ResPath) -> Result<Option<Buffer>> {
    Ok(all()?.into_iter().find(|buffer| buffer.path == path.as_str()))
}

/// Refuses a file in which the person has typed without saving.
pub fn require_saved(path: &ResPath) -> Result<()> {
    if of(path)?.is_some_and(|buffer| buffer.is_unsaved()) {
        bail!(
            UnsavedChanges,
            "the person has unsaved text in {path}; ask them to save or revert it, then read it again"
        );
    }
    Ok(())
}

impl Buffer {
    pub fn is_unsaved(&self) -> bool {
        self.code.get_version() != self.code.get_saved_version()
    }

    /// Shows the file's new text, with the caret and the scroll position where they were.
    pub fn show_saved(&mut self, text: &str) {
        if self.code.get_text() != text {
            let (line, column, scroll) =
                (self.code.get_caret_line(), self.code.get_caret_column(), self.code.get_v_scroll());
            self.code.set_text(text);
            self.code.set_caret_line(line);
            self.code.set_caret_column(column);
            self.code.set_v_scroll(scroll);
        }
        self.code.tag_saved_version();
    }

    /// There is no call for this, so it makes an edit that changes nothing.
    pub fn mark_unsaved(&mut self) {
        self.code.begin_complex_operation();
        self.code.insert_text(" ", 0, 0);
        self.code.remove_text(0, 0, 0, 1);
        self.code.end_complex_operation();
    }
}
