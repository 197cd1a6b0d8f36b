"""Songs for a band, from layers of chains: form, harmony, ensemble, parts, rules and mix."""
