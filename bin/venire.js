#!/usr/bin/env node
import '../dist/venire.js';
