//! Godot's table of translations: a row for each key, a column for each locale.

use catalog::{Props, Result, bail, error};

/// `table` with `messages` entered, and the locales that it then has. Other rows and columns stay as they are.
pub fn merge(table: &str, delimiter: u8, messages: &Props) -> Result<(String, Vec<String>)> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(table.as_bytes());
    let mut rows: Vec<Vec<String>> =
        reader.deserialize().collect::<csv::Result<_>>().map_err(|cause| error!(BadRequest, "{cause}"))?;
    let mut header = if rows.is_empty() { vec!["keys".to_owned()] } else { rows.remove(0) };
    if header.len() == 1 && header[0].contains([',', ';', '\t']) {
        bail!(
            BadRequest,
            "its columns are not parted by {:?}; set the import option \"delimiter\" (0 comma, 1 semicolon, 2 tab)",
            char::from(delimiter)
        );
    }
    for (key, texts) in messages.iter() {
        let row = rows.iter().position(|row| row[0] == *key);
        let Some(texts) = texts.as_object() else {
            match row.filter(|_| texts.is_null()) {
                Some(row) => drop(rows.remove(row)),
                None => bail!(
                    BadRequest,
                    "\"{key}\" needs its texts by locale, such as {{\"en\": \"Play\"}}, or null if it exists"
                ),
            }
            continue;
        };
        let row = row.unwrap_or_else(|| {
            rows.push(vec![key.clone()]);
            rows.len() - 1
        });
        for (locale, text) in texts {
            let language = locale.split(['_', '-']).next().unwrap_or_default();
            if !(2..=3).contains(&language.len())
                || !locale.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
            {
                bail!(BadRequest, "\"{locale}\" is not a locale's code, such as en, fr or pt_BR");
            }
            let column =
                header.iter().skip(1).position(|known| known.trim() == locale).map_or(header.len(), |index| index + 1);
            header.extend((column == header.len()).then(|| locale.clone()));
            let width = rows[row].len().max(column + 1);
            rows[row].resize(width, String::new());
            rows[row][column] = text.as_str().ok_or_else(|| error!(BadRequest, "{key}.{locale} must be text"))?.into();
        }
    }
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).flexible(true).from_writer(Vec::new());
    for mut row in [header.clone()].into_iter().chain(rows) {
        row.resize(row.len().max(header.len()), String::new());
        writer.write_record(row).map_err(|cause| error!(Internal, "{cause}"))?;
    }
    let bytes = writer.into_inner().map_err(|cause| error!(Internal, "{cause}"))?;
    Ok((
        String::from_utf8_lossy(&bytes).into_owned(),
        header.into_iter().skip(1).filter(|name| !name.starts_with(['_', '?'])).collect(),
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn other_rows_and_columns_stay() {
        let messages =
            serde_json::from_str(r#"{"HI": {"fr": "Salut; \"toi\""}, "OLD": null, "NEW": {"en": "New"}}"#).unwrap();
        let (table, locales) = super::merge("keys;en;_note\nHI;Hi;short\nOLD;Old\n", b';', &messages).unwrap();
        assert_eq!(table, "keys;en;_note;fr\nHI;Hi;short;\"Salut; \"\"toi\"\"\"\nNEW;New;;\n");
        assert_eq!(locales, ["en", "fr"]);
    }
}
