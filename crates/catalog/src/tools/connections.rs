//! The `connections` tool.

use crate::Props;

entries! {
    enum Connections by "action" {
        "list" => List, Read, rare, "{}";
        "tools" => Tools, Run, rare, r#"{"name": "context7"}"#;
        "call" => Call, Run, everyday, r#"{"name": "playwright", "tool": "browser_navigate", "arguments": {"url": "http://localhost:8060"}}"#;
        "add" => Add, Edit, rare, r#"{"name": "notes", "command": ["npx", "-y", "@modelcontextprotocol/server-memory"]}"#;
        "remove" => Remove, Edit, rare, r#"{"name": "notes"}"#;
    }
}

arguments! {
    /// The external MCP servers that this project can use.
    ///
    /// The profiles `github`, `context7`, `playwright` and `blender` are always there.
    struct List {}

    /// A server's tools.
    ///
    /// The person confirms starting or reaching the server.
    struct Tools {
        /// The server.
        name: String,
        /// Give this tool's whole description and schema.
        tool: Option<String>,
    }

    /// The person confirms each.
    ///
    /// It calls a tool of an external server. They see the server, the tool and the arguments, in the chat or in
    /// the editor. Nothing allows calls once for all.
    struct Call {
        /// The server.
        name: String,
        /// One of its tools.
        tool: String,
        /// The tool's arguments.
        #[serde(default)]
        arguments: Props,
    }

    /// Configure a server for this project on this device, by its command or its URL.
    ///
    /// Nothing is started. Secrets stay in the environment: name their variables.
    struct Add {
        /// What to call it. A profile's name replaces that profile.
        name: String,
        /// The program and its arguments, for a server on standard input and output. No shell reads it.
        #[serde(default)]
        command: Vec<String>,
        /// The address of a Streamable HTTP server.
        url: Option<String>,
        /// For a command: `NAME` passes a variable on, and `NAME=value` sets one.
        #[serde(default)]
        env: Vec<String>,
        /// For a URL: the variable that holds its bearer token.
        token_env: Option<String>,
    }

    /// End a server, and forget its configuration.
    struct Remove {
        /// The server.
        name: String,
    }
}
