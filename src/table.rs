//! Data in other forms.
