#!/usr/bin/env node
import { join } from 'node:path';
import { runWithCodeCache } from './cli/code-cache';

runWithCodeCache(join(__dirname, 'cli-main.js'), require);
