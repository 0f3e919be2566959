//! A strict simulator of AMD GPU code objects.
