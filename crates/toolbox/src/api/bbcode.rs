//! The markup of Godot's class reference as plain text.

pub fn to_text(markup: &str) -> String {
    let mut text = String::new();
    let mut rest = markup;
    while let Some((before, (tag, after))) =
        rest.split_once('[').and_then(|(before, from_tag)| Some((before, from_tag.split_once(']')?)))
    {
        text += before;
        rest = after;
        let (name, argument) = tag.split_once([' ', '=']).unwrap_or((tag, ""));
        match name {
            // Brackets in code are not tags.
            "code" | "codeblock" | "gdscript" | "csharp" => {
                let (code, after) = rest.split_once(&format!("[/{name}]")).unwrap_or((rest, ""));
                rest = after;
                match name {
                    "code" => text += &format!("`{code}`"),
                    "csharp" => {}
                    _ => text += &format!("```\n{}\n```", code.trim_matches('\n')),
                }
            }
            "method" | "constructor" => text += &format!("{argument}()"),
            "member" | "signal" | "constant" | "enum" | "param" | "annotation" | "theme_item" | "operator" => {
                text += argument;
            }
            "lb" => text.push('['),
            "rb" => text.push(']'),
            "br" => text.push('\n'),
            "b" | "i" | "u" | "s" | "kbd" | "url" | "center" | "color" | "font" | "img" | "codeblocks" => {}
            _ if name.starts_with('/') => {}
            _ if argument.is_empty() => text += name,
            _ => text += &format!("[{tag}]"),
        }
    }
    text += rest;
    text.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_keep_their_names_and_code_keeps_its_brackets() {
        let markup = "[b]Note:[/b] [method Node.free] a [Node] in [code]a[i][/code], see [url=$DOCS_URL/a]this[/url].\n\
            [codeblocks]\n[gdscript]\nvar b = a[0]\n[/gdscript]\n[csharp]\nvar b = a[0];\n[/csharp]\n[/codeblocks]";
        assert_eq!(to_text(markup), "Note: Node.free() a Node in `a[i]`, see this.\n```\nvar b = a[0]\n```");
    }
}
