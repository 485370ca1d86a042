signs: []
