"""Where each line of an output comes from. A plain render never imports this."""
