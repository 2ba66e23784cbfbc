//! The ray tracer.
