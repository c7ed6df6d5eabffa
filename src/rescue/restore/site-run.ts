export { Refusal } from './refusal';
