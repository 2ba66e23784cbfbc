//! The macros that declare commands, so that each field and each `cmd` name is written once.

/// Declares the structs of commands, each with its JSON form, a constructor, setters and the check of its limits.
///
/// The fields in the first braces are required. `optional` ones may be left out of JSON, and are when they are `None`.
/// `nullable` ones must be stated, since `null` has a meaning of its own. A field's `schemars` attribute gives its
/// schema the default and the range that its handler has, and `tests/vizir/schemas.rs` holds the two together.
macro_rules! command_structs {
    ($(
        $(#[doc = $doc:literal])*
        pub struct $name:ident {$(
            $(#[doc = $required_doc:literal])*
            $(#[schemars($($required_schema:tt)*)])?
            $required:ident: $required_type:tt $(<$required_item:ty>)?,
        )*}
        $(nullable {$(
            $(#[doc = $nullable_doc:literal])*
            $nullable:ident: $nullable_type:ty,
        )*})?
        $(optional {$(
            $(#[doc = $optional_doc:literal])*
            $(#[serde($($optional_serde:tt)*)])?
            $(#[schemars($($optional_schema:tt)*)])?
            $optional:ident: $optional_type:tt $(<$optional_item:ty>)?,
        )*})?
    )*) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        $($(#[schemars(transform = $crate::command::json::require(stringify!($nullable)))])*)?
        #[non_exhaustive]
        #[must_use]
        pub struct $name {
            $(
                $(#[doc = $required_doc])*
                $(#[schemars($($required_schema)*)])?
                pub $required: $required_type $(<$required_item>)?,
            )*
            $($(
                $(#[doc = $nullable_doc])*
                #[serde(deserialize_with = "Option::deserialize")]
                pub $nullable: Option<$nullable_type>,
            )*)?
            $($(
                $(#[doc = $optional_doc])*
                #[serde(skip_serializing_if = "Option::is_none" $(, $($optional_serde)*)?)]
                $(#[schemars($($optional_schema)*)])?
                pub $optional: Option<$optional_type $(<$optional_item>)?>,
            )*)?
        }

        impl $name {
            /// The command with its required fields, and no others.
            #[allow(clippy::new_without_default, reason = "every command is made the same way")]
            pub fn new(
                $($required: $crate::command::macros::parameter!($required_type $(<$required_item>)?)),*
            ) -> Self {
                Self { $($required: $required.into(),)* $($($nullable: None,)*)? $($($optional: None,)*)? }
            }

            $($(
                $(#[doc = $nullable_doc])*
                pub fn $nullable(mut self, $nullable: impl Into<$nullable_type>) -> Self {
                    self.$nullable = Some($nullable.into());
                    self
                }
            )*)?

            $($(
                $(#[doc = $optional_doc])*
                pub fn $optional(
                    mut self,
                    $optional: $crate::command::macros::parameter!($optional_type $(<$optional_item>)?),
                ) -> Self {
                    self.$optional = Some($optional.into());
                    self
                }
            )*)?
        }

        impl $crate::command::limits::Limited for $name {
            fn check_limits(&self) -> vizir_formats::Result<usize> {
                $crate::command::limits::check_fields(&[
                    $((stringify!($required), &self.$required),)*
                    $($((stringify!($nullable), &self.$nullable),)*)?
                    $($((stringify!($optional), &self.$optional),)*)?
                ])
            }
        }
    )*};
}

/// The type of a constructor's or setter's parameter. A bare literal has no `Into` an unsigned type or `f32`.
macro_rules! parameter {
    (u8) => { u8 };
    (u32) => { u32 };
    (f32) => { f32 };
    ($field:ty) => { impl Into<$field> };
}

/// Declares an enum of commands from their `cmd` names and structs. `queries` are those that change nothing, and
/// `node_types` the enums of further commands, which this macro declares too.
macro_rules! command_enum {
    (
        $(#[doc = $doc:literal])*
        pub enum $name:ident { $($cmd:literal => $command:ident,)* }
        queries { $($query_cmd:literal => $query:ident,)* }
        $(node_types { $($node_type:ident($node_commands:ident),)* })?
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq, serde::Serialize)]
        #[serde(tag = "cmd")]
        #[non_exhaustive]
        pub enum $name {
            $(
                #[doc = concat!("`", $cmd, "`")]
                #[serde(rename = $cmd)]
                $command($command),
            )*
            $(
                #[doc = concat!("`", $query_cmd, "`")]
                #[serde(rename = $query_cmd)]
                $query($query),
            )*
            $($(
                #[doc = concat!("A command of `<", stringify!($node_type), ">` nodes.")]
                #[serde(untagged)]
                $node_type($node_commands),
            )*)?
        }

        impl $name {
            /// Its `cmd` in JSON.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$command(_) => $cmd,)*
                    $(Self::$query(_) => $query_cmd,)*
                    $($(Self::$node_type(command) => command.name(),)*)?
                }
            }

            /// Whether it leaves the scene and its time as they are. Queries are neither recorded nor sent to followers.
            pub fn is_query(&self) -> bool {
                match self {
                    $(Self::$command(_) => false,)*
                    $(Self::$query(_) => true,)*
                    $($(Self::$node_type(command) => command.is_query(),)*)?
                }
            }

            /// Every command of this enum.
            pub(super) fn forms() -> Vec<$crate::command::json::Form> {
                use $crate::command::json::Form;
                let own = vec![
                    $(Form::of::<$command>($cmd, stringify!($command)),)*
                    $(Form::of::<$query>($query_cmd, stringify!($query)),)*
                ];
                [own $($(, $node_commands::forms())*)?].concat()
            }

            /// Reads the fields of the first command of a name, if this enum has one.
            pub(super) fn from_fields(cmd: &str, fields: &serde_json::Value) -> Option<vizir_formats::Result<Self>> {
                use $crate::command::json::read_fields;
                $(if cmd == $cmd {
                    return Some(read_fields(fields).map(Self::$command));
                })*
                $(if cmd == $query_cmd {
                    return Some(read_fields(fields).map(Self::$query));
                })*
                $($(if let Some(command) = $node_commands::from_fields(cmd, fields) {
                    return Some(command.map(Self::$node_type));
                })*)?
                None
            }
        }

        impl $crate::command::limits::Limited for $name {
            fn check_limits(&self) -> vizir_formats::Result<usize> {
                match self {
                    $(Self::$command(command) => command.check_limits(),)*
                    $(Self::$query(command) => command.check_limits(),)*
                    $($(Self::$node_type(command) => command.check_limits(),)*)?
                }
            }
        }

        $(impl From<$command> for $crate::command::Command {
            fn from(command: $command) -> Self {
                $name::$command(command).into()
            }
        })*
        $(impl From<$query> for $crate::command::Command {
            fn from(query: $query) -> Self {
                $name::$query(query).into()
            }
        })*
        $($(impl From<$node_commands> for $name {
            fn from(command: $node_commands) -> Self {
                Self::$node_type(command)
            }
        })*)?
    };
}

pub(super) use {command_enum, command_structs, parameter};
