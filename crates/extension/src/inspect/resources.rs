//! `inspect resources`.

use std::collections::BTreeMap;

use catalog::tools::inspect::Resources;
use catalog::{Reply, Result, presets};
use godot::classes::{ClassDb, EditorFileSystemDirectory};
use godot::prelude::*;

use crate::engine::{classes, filesystem};

fn gather(dir: &Gd<EditorFileSystemDirectory>, files: &mut Vec<(String, String)>) {
    files.extend(
        (0..dir.get_file_count()).map(|index| (dir.get_file_path(index).into(), dir.get_file_type(index).to_string())),
    );
    (0..dir.get_subdir_count()).filter_map(|index| dir.clone().get_subdir(index)).for_each(|dir| gather(&dir, files));
}

pub fn resources(request: &Resources) -> Result<Reply> {
    let (db, class) =
        (ClassDb::singleton(), request.r#type.as_deref().filter(|class| !class.is_empty()).unwrap_or("Resource"));
    if !db.class_exists(class) {
        return Err(classes::unknown(class, "Resource"));
    }
    let mut files = Vec::new();
    filesystem().get_filesystem().inspect(|top| gather(top, &mut files));
    files.retain(|(path, _)| !path.starts_with(&format!("res://{}/", project::ADDON_DIR)));
    files.extend(presets::all().map(|(name, class)| (format!("{name} (built in)"), class.to_owned())));
    let query = request.query.as_deref().unwrap_or_default().to_lowercase();
    let mut by_class = BTreeMap::<_, Vec<_>>::new();
    for (path, of) in files {
        let is_wanted = query.split_whitespace().all(|word| path.to_lowercase().contains(word));
        if is_wanted && db.class_exists(&of) && db.is_parent_class(&of, class) && of != "TextFile" {
            by_class.entry(of).or_default().push(path);
        }
    }
    if by_class.is_empty() {
        return Ok(Reply::text("No resource matches."));
    }
    let lines = by_class.into_iter().flat_map(|(class, paths)| {
        paths.chunks(8).map(|paths| format!("{class}: {}", paths.join(", "))).collect::<Vec<_>>()
    });
    Ok(Reply::lines(lines))
}
