//! The `jobs` tool.

entries! {
    enum Jobs by "action" {
        "get" => Get, Read, everyday, r#"{"job_id": 1}"#;
        "list" => List, Read, everyday, "{}";
        "cancel" => Cancel, Edit, everyday, r#"{"job_id": 1}"#;
    }
}

arguments! {
    /// Await it.
    ///
    /// Gives the job's result as the call that began it would have, or its progress if it still runs after the wait.
    struct Get {
        /// From the reply that began the job.
        job_id: u64,
        /// The most seconds to wait for its end, up to 45. Default: 25.
        #[schemars(extend("rare" = true))]
        wait: Option<f64>,
    }

    /// All.
    ///
    /// The jobs that run, and the last that ended, whichever client began them.
    struct List {}

    /// Stop it.
    struct Cancel {
        /// From the reply that began the job.
        job_id: u64,
    }
}
