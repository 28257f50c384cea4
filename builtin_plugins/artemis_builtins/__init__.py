"""The plugins that ship with ARTEMIS Host. Each loads by entry point and can be disabled."""
